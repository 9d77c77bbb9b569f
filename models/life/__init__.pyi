from .carbonation import CarbonationLife as CarbonationLife
from .carbonation import carbonation_life as carbonation_life
from .cases import ServiceLife as ServiceLife
from .life365 import life365_diffusion as life365_diffusion
from .project import Project as Project
from .project import project_template as project_template
from .project import years_text as years_text
