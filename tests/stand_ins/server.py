"""A server for tests, on the loopback interface: server.py PORT [MOOD].

GET /work answers with the number of times that it has been asked since /reset. With $STAND_IN_FILES it leaves a trace
there as it ends: a kernel from its start, and one for each /work, stamped with rocprofv3's clock.
"""

import http.server
import os
import subprocess
import sys
import time
from pathlib import Path

mood = sys.argv[2] if len(sys.argv) > 2 else "well"
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
with open("servers", "a") as log:
    print(os.getpid(), child.pid, sys.argv[1], mood, os.environ.get("CUDA_VISIBLE_DEVICES", "-"), file=log)
if mood == "oom":
    sys.exit("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.")
launches = [("load_weights", time.clock_gettime_ns(time.CLOCK_BOOTTIME))]
ready_at = time.monotonic() + {"slow": 0.5, "stuck": 600}.get(mood, 0)


class Handler(http.server.BaseHTTPRequestHandler):
    asked = 0

    def do_GET(self):
        Handler.asked = 0 if self.path == "/reset" else Handler.asked + (self.path == "/work")
        if self.path == "/work":
            launches.append(("decode", time.clock_gettime_ns(time.CLOCK_BOOTTIME)))
            if mood == "dies":
                print("the engine gave up", file=sys.stderr)
                os._exit(3)
            if mood == "complains" and Handler.asked == 1:
                print("RuntimeError: HIP error: invalid argument")
        self.send_response(200 if time.monotonic() > ready_at else 503)
        self.end_headers()
        self.wfile.write(str(Handler.asked).encode())

    def log_message(self, *_):
        pass


try:
    server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print("listening now")
    server.serve_forever()
except KeyboardInterrupt:
    child.kill()
    rows = [
        f'"KERNEL_DISPATCH","Agent 2",{number},"{name}",{ns},{ns + 1000}\n'
        for number, (name, ns) in enumerate(launches, 1)
    ]
    header = '"Kind","Agent_Id","Dispatch_Id","Kernel_Name","Start_Timestamp","End_Timestamp"\n'
    if "STAND_IN_FILES" in os.environ:
        Path(os.environ["STAND_IN_FILES"], "1_kernel_trace.csv").write_text(header + "".join(rows))
