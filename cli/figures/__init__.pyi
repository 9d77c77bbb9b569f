from .canvas import COLOURS as COLOURS
from .canvas import Plot as Plot
from .canvas import new_figure as new_figure
from .canvas import save as save
from .canvas import save_all as save_all
from .canvas import styled as styled
