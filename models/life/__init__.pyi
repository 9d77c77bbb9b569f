from .life365 import life365_diffusion as life365_diffusion
