"""States as flat arrays, for the tests of the engine's own layers."""

from onlinelearn._model.overlaps.state import state_layout
from onlinelearn._results import blocks

_BLOCKS = (blocks.R, blocks.Q, blocks.W)


def pack(Q, R, w):
    return state_layout(_BLOCKS, *R.shape[-2:]).pack(Q=Q, R=R, w=w)


def unpack(states, K):
    M = (states.shape[-1] - K * (K + 3) // 2) // K
    found = state_layout(_BLOCKS, K, M).unpack(states)
    return found["Q"], found["R"], found["w"]
