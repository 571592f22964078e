"""A notebook's kernel, for the tests that need a real one."""

from contextlib import contextmanager

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager


@contextmanager
def notebook_kernel(folder):
    """Gives a function that runs a cell on this Python, and returns the messages that it sent."""
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.start_kernel(cwd=str(folder))
    client = manager.client()
    client.start_channels()

    def run(cell):
        messages = []
        client.execute_interactive(cell, output_hook=messages.append, timeout=600)
        errors = [m["content"]["evalue"] for m in messages if m["msg_type"] == "error"]
        assert not errors, cell
        return messages

    try:
        client.wait_for_ready(timeout=120)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
