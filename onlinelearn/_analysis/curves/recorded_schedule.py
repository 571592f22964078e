"""A schedule of `schedules`, made again from the name that a result records."""

import ast

from ... import schedules
from ..._base.errors import InputError
from ..._run.rates.schedule import Schedule, as_schedule


def schedule_named(name: str) -> Schedule | None:
    """The schedule whose name is a call such as ``inverse_time(start=10.0)``; None if constant."""
    if name == "constant":
        return None
    function = name.partition("(")[0]
    if function not in schedules.__all__:
        raise InputError(f"its schedule, {name!r}, is not one of onlinelearn.schedules")
    try:
        call = ast.parse(name, mode="eval").body
        keywords = call.keywords if isinstance(call, ast.Call) else []
        arguments = {str(one.arg): ast.literal_eval(one.value) for one in keywords}
        return as_schedule(getattr(schedules, function)(**arguments))
    except (SyntaxError, TypeError, ValueError) as failure:
        raise InputError(f"the arguments of its schedule, {function}, cannot be read") from failure
