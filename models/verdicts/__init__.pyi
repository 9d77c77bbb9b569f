from .judging import Project as Project
from .judging import assumptions as assumptions
from .judging import judge as judge
from .judging import reliability_curves as reliability_curves
from .judging import years_text as years_text
