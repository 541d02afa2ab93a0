"""Stand in for Python in a test's hooks, and have the server of warm.py run git agent.

This starts for every hook, so it uses `_socket`, which loads far sooner than `socket`.
"""

import _socket
import marshal
import os
import sys

address, *arguments = sys.argv[1:]
# The server cannot take on settings that Python reads as it starts.
needs_a_start = os.environ.get("PYTHONPATH") or os.environ.get("PYTHONPROFILEIMPORTTIME")
if needs_a_start or arguments[:3] != ["-P", "-m", "git_agent"]:
    os.execv(sys.executable, [sys.executable, *arguments])

server = _socket.socket(_socket.AF_UNIX)
server.connect(address)
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server.sendmsg([b"\0"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps((arguments[3:], os.getcwd(), dict(os.environ), os.umask(0))))  # noqa: PTH109
server.shutdown(_socket.SHUT_WR)
code = server.recv(1)
sys.exit(code[0] if code else "Traceback: the forked process died")
