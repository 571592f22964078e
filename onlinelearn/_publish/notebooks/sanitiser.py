"""What "Sanitize HTML output" does in the JupyterLab that we start.

nbconvert's own sanitiser prints every heading, paragraph and image of a Markdown cell as raw HTML.
"""

import nh3

_CLEANER = nh3.Cleaner(
    attributes=nh3.ALLOWED_ATTRIBUTES | {"*": {"class", "id", "style"}},
    filter_style_properties={"display", "text-align"},
    url_schemes=nh3.ALLOWED_URL_SCHEMES | {"data"},
)


def clean_html(markup: str) -> str:
    """The HTML without its scripts and stylesheets."""
    return _CLEANER.clean(str(markup))
