"""Run a coding agent against a scripted model. This is the program inside the network namespace.

It reads a job as JSON on stdin, and prints what the client sent to the model.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8642  # always free, since the namespace is new


def claude_events(step, call_id):
    command = step.get("line")
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if command:
        block = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{call_id}", "type": "message", "role": "assistant", "model": "m"}
    stop = {"stop_reason": "tool_use" if command else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_events(step, call_id):
    content = [{"type": "output_text", "text": "done"}]
    item = {"type": "message", "role": "assistant", "content": content}
    if step:
        if "tool" in step:
            call, arguments = (
                {"namespace": "mcp__git_agent", "name": step["tool"]},
                step["arguments"],
            )
        else:
            call = {"name": "exec_command"}
            arguments = {"cmd": step["line"], "yield_time_ms": 30_000, "login": False}
        item = {"type": "function_call", "call_id": call_id, **call}
        item["arguments"] = json.dumps(arguments)
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def gemini_events(step, call_id):
    command = step.get("line")
    call = {"name": "run_shell_command", "args": {"command": command}}
    parts = [{"functionCall": call} if command else {"text": "done"}]
    return [
        {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
    ]


EVENTS = {"claude": claude_events, "codex": codex_events, "gemini": gemini_events}


def serve(job, turns):
    steps = list(job["steps"])

    def next_step():
        while steps and steps[0]["by"] == "person":
            line = steps.pop(0)["line"]
            subprocess.run(line, shell=True, check=True, stdout=sys.stderr)
        return steps.pop(0) if steps else {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            # A request that offers no tools is a side job, such as naming the session.
            is_turn = bool(request.get("tools")) and "count" not in self.path
            turns.extend([request] if is_turn else [])
            events = EVENTS[job["client"]](next_step() if is_turn else {}, f"c{len(turns)}")
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def trust_codex_hooks(job):
    """Do what a person does in /hooks."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([job["command"][0], "app-server"], env=job["env"], **pipes) as codex:

        def call(method, **params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=codex.stdin)
            codex.stdin.flush()
            answers = map(json.loads, codex.stdout)
            return next(answer for answer in answers if answer.get("id") == method)["result"]

        call("initialize", clientInfo={"name": "tests", "version": "1"})
        hooks = call("hooks/list", cwds=[job["folder"]])["data"][0]["hooks"]
    with open(f"{job['env']['HOME']}/.codex/config.toml", "a") as config:  # noqa: PTH123
        for hook in hooks:
            print(
                f'hooks.state."{hook["key"]}".trusted_hash = "{hook["currentHash"]}"', file=config
            )


def main():
    job, turns = json.load(sys.stdin), []
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    serve(job, turns)
    if job["client"] == "codex":
        trust_codex_hooks(job)
    streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
    subprocess.run(job["command"], env=job["env"], check=True, timeout=600, **streams)
    json.dump(turns, sys.stdout)


if __name__ == "__main__":
    main()
