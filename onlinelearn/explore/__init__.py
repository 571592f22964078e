"""Explorers: figures with controls, one for each chapter of the book, and a playground.

In JupyterLab, ``ol.explore.playground()`` shows controls that recompute from the engine. Keep what
it returns to take the present ``result``, or to ``save`` it as NetCDF.
"""

from ._check import check as check
from ._committee import committee as committee
from ._explorer import Explorer as Explorer
from ._playground import playground as playground
from ._welcome import welcome as welcome
