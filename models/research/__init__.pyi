from .explanation import Explanation as Explanation
from .explanation import explain as explain
from .presets import Preset as Preset
from .presets import Settings as Settings
from .presets import paper_preset as paper_preset
