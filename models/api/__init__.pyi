from . import kb as kb
from . import models as models
from .kb import add as add
from .kb import cite as cite
from .kb import query as query
from .kb import training_table as training_table
from .kb.messages import MixlifeError as MixlifeError
from .models.design import design as design
from .models.evaluation import evaluate as evaluate
from .models.life import Project as Project
from .models.life import carbonation_life as carbonation_life
from .models.life import chloride_life as chloride_life
from .models.life import remaining_life as remaining_life
from .models.predict import predict as predict
from .models.research import explain as explain
from .models.saved import train as train
from .models.screening import screen as screen

__version__: str
