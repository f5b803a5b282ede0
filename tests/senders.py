"""Live pictures on the loopback interface, each of one colour that a test may change."""

import base64
import re
import socket
import struct
import threading
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from shows import free_port

SIZE = 96, 54


class Sender:
    """A square of `color` on black. While that is None, nothing is sent."""

    def __init__(self, color):
        self.color, self._closed = color, threading.Event()
        self._thread = threading.Thread(target=self.serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()

    def packets(self, encoder):
        encoder.width, encoder.height, encoder.pix_fmt = *SIZE, "yuv420p"
        encoder.time_base = Fraction(1, 30)
        encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "g": "3", "qp": "5"}
        rgb, index = np.zeros((*SIZE[::-1], 3), np.uint8), 0
        while not self._closed.wait(1 / 30):
            if color := self.color:
                rgb[10:44, 30:64], rgb[0, 0] = color, index % 2
                frame = av.VideoFrame.from_ndarray(rgb)
                frame.pts = index = index + 1
                yield from encoder.encode(frame)


class Udp(Sender):
    def __init__(self, color):
        super().__init__(color)
        self.address = f"udp://127.0.0.1:{free_port()}"

    def serve(self):
        with av.open(self.address, "w", "mpegts", {"flush_packets": "1"}) as out:
            stream = out.add_stream("libx264", 30)
            for packet in self.packets(stream.codec_context):
                packet.stream = stream
                out.mux(packet)


class Rtsp(Sender):
    """An IP camera that wants a password."""

    SDP = "v=0\r\ns=test\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:one\r\n"

    def __init__(self, color, login):
        super().__init__(color)
        self._login = base64.b64encode(login.encode()).decode()
        self._server = socket.create_server(("127.0.0.1", 0))
        self._server.settimeout(0.1)
        self.place = "{}:{}".format(*self._server.getsockname())

    def serve(self):
        with self._server:
            while not self._closed.is_set():
                with suppress(OSError), self._server.accept()[0] as client:
                    if self._greet(client):
                        self._play(client)

    def _greet(self, client):
        while request := client.recv(4096).decode():
            status, body = "200 OK", self.SDP * request.startswith("DESCRIBE")
            if self._login not in request:
                status, body = '401 Unauthorized\r\nWWW-Authenticate: Basic realm="test"', ""
            number = re.search(r"CSeq: (\d+)", request)[1]
            client.sendall(
                f"RTSP/1.0 {status}\r\nCSeq: {number}\r\nSession: 1\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if request.startswith("PLAY"):
                return True
        return False

    def _play(self, client):
        count = 0
        for packet in self.packets(av.CodecContext.create("libx264", "w")):
            *units, last = re.split(b"\0?\0\0\1", bytes(packet))[1:]
            for unit in (*units, last):
                kind, count = 96 | 128 * (unit is last), count + 1
                rtp = struct.pack(">BBHII", 128, kind, count % 65536, packet.pts * 3000, 1) + unit
                client.sendall(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)
