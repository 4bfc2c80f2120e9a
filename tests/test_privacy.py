"""Nothing is sent anywhere, and nothing is left in the user's folders."""

import os
import subprocess
import sys

RUN_WITHOUT_SOCKETS = """
import sys

def refuse_sockets(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise SystemExit(f"{event} {arguments}")

sys.addaudithook(refuse_sockets)

import napari_epartition as ep

image, _ = ep.samples.nuclei((128, 128))
print(len(ep.segment(image).measure()))
"""


def test_a_run_opens_no_connection_and_leaves_the_home_folder_empty(tmp_path):
    # onnxruntime keeps quiet where it sees a CI variable, so the environment is a bare one.
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA"):
        environment[name] = str(tmp_path)
    printed = subprocess.check_output(
        [sys.executable, "-c", RUN_WITHOUT_SOCKETS], env=environment, cwd=tmp_path
    )
    assert int(printed) > 5
    assert list(tmp_path.rglob("*")) == []
