from .messages import MixlifeError as MixlifeError
