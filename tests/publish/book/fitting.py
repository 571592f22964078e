"""Scripts that find what a page cuts off, or breaks in the wrong place."""

_NAME = """(part) => `${part.closest("[id]").id}: ${part.textContent.trim().slice(0, 40)}`"""
_SHOWN = """(selector) => [...document.querySelectorAll(`article :is(${selector})`)]
    .filter((part) => !part.closest("mjx-assistive-mml, .ol-figure") && part.checkVisibility())"""

# Boxes that hold more than they show, and have no arrows to say so. A preview ends in an ellipsis.
CUT_IN_SILENCE = f"""({_SHOWN})("div, span.math, pre, mjx-container, table, dl, ul, details")
    .filter((box) => box.scrollWidth > box.offsetWidth + 2 && box.offsetWidth > 1)
    .filter((box) => getComputedStyle(box).overflowX !== "visible")
    .filter((box) => getComputedStyle(box).textOverflow !== "ellipsis")
    .filter((box) => !box.dataset.more || matchMedia("print").matches)
    .map({_NAME})"""
SCROLLED = f"""({_SHOWN})("div.math [data-more], [data-more]:has(table)").map({_NAME})"""
# Equations and tables that reach beyond their column, or into their own number.
TOO_WIDE = f"""({_SHOWN})("div.math mjx-container > mjx-math, span.math, table")
    .filter((part) => !part.closest("[data-more]") || matchMedia("print").matches)
    .filter((part) => {{
        const column = part.parentNode.closest("mjx-container, div, p, li, td, th, dd");
        const edge = Math.min(innerWidth, column.getBoundingClientRect().right);
        return part.getBoundingClientRect().right > edge + 2;
    }})
    .map({_NAME})"""
# Formulas that are on another line than the bracket before them, or the punctuation after them.
STRANDED = f"""({_SHOWN})("span.math").filter((formula) => {{
    const own = formula.querySelector("mjx-math").getBoundingClientRect();
    const apart = (text, pattern) => {{
        const index = text?.data?.search(pattern) ?? -1;
        if (index < 0) return false;
        const sign = new Range();
        sign.setStart(text, index), sign.setEnd(text, index + 1);
        const {{ top, bottom }} = sign.getBoundingClientRect();
        return top >= own.bottom || bottom <= own.top;
    }};
    return apart(formula.nextSibling, /^[.,:;?)]/) || apart(formula.previousSibling, /[(]$/);
}}).map({_NAME})"""
SIDEWAYS = "Math.max(0, document.documentElement.scrollWidth - innerWidth)"
# The sidebars slide, and the page is fitted a frame after they stop.
_SETTLED = """async () => {
    for (let calm = 0; calm < 4; calm = document.getAnimations().length ? 0 : calm + 1)
        await new Promise(requestAnimationFrame);
}"""
_A4_INCHES, _PIXELS_PER_INCH = 210 / 25.4, 96


def faults(page):
    """What is wrong with the page at its present width, by kind."""
    page.evaluate(_SETTLED)
    kinds = {"cut": CUT_IN_SILENCE, "wide": TOO_WIDE, "stranded": STRANDED, "sideways": SIDEWAYS}
    return {kind: found for kind, script in kinds.items() if (found := page.evaluate(script))}


def faults_on_a4(page, margin_inches):
    width = int((_A4_INCHES - 2 * margin_inches) * _PIXELS_PER_INCH)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": width, "height": 1000})
    return faults(page)
