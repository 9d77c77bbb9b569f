from .filters import outliers as outliers
from .inputs import choose_inputs as choose_inputs
from .inputs import numeric_columns as numeric_columns
from .preparation import Preparation as Preparation
from .table import TrainingTable as TrainingTable
from .table import model_records as model_records
from .table import training_table as training_table

IMPUTERS: tuple[str, ...]
FILTERS: tuple[str, ...]
SCALERS: tuple[str, ...]
