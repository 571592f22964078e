"""The page that a reader has while the book is being built: the playground, and the progress."""

from pathlib import Path

from ..._base.shipped_files import shipped
from ...plot._svg.page import inline, page_html
from . import playground

_BODY = """
{style}
<h1>How neural networks learn online</h1>
{news}
<main>
<p>A student network learns a teacher, one example at a time. The <em>theory</em> predicts its error
before it has seen any. <b>Play</b> trains actual networks, here in your browser.</p>
{playground}
</main>
{scripts}
"""
_NEWS = """
<aside aria-label="The book">
<div role="status"><h2 id="headline">The book is being built</h2><p id="advice"></p></div>
<label id="work"><span id="step"></span><progress></progress></label>
<a id="open" href="index.html" hidden>Open the book</a>
<pre id="problem" tabindex="0" hidden></pre>
</aside>
"""


def playground_page(news: str = "") -> str:
    """The playground in one file, which goes on working if its server stops. `news` is HTML."""
    body = _BODY.format(
        style=inline(Path(__file__).with_suffix(".css")),
        news=news,
        playground=playground.place("whole", "playground.html"),
        scripts="\n".join(map(inline, playground.files(shipped("book")))),
    )
    return page_html("Playground", body)


def waiting_page() -> str:
    """The playground, beside a box that follows the build."""
    return playground_page(_NEWS + inline(Path(__file__).with_suffix(".js")))
