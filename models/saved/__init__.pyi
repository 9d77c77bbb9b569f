from .cards import list_models as list_models
from .cards import model_card as model_card
from .files import remove_model as remove_model
from .model import SavedModel as SavedModel
from .model import load_model as load_model
from .training import train as train
