// The socket to the show. It paints frames, passes on everything else, and reconnects.

const RETRY_MS = 500;
const SILENCE_MS = 8000;

export function connect(canvas, { onMessage, onLink } = {}) {
  const context = canvas.getContext("2d", { alpha: false });
  let socket, watchdog;

  function send(...message) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  }

  async function paint(jpeg) {
    try {
      const image = await createImageBitmap(jpeg);
      if (canvas.width !== image.width) canvas.width = image.width;
      if (canvas.height !== image.height) canvas.height = image.height;
      context.drawImage(image, 0, 0);
      image.close();
    } finally {
      // A hidden tab gets no animation frames, so it costs the show no pictures.
      if (document.hidden) requestAnimationFrame(() => send("ready"));
      else send("ready");
    }
  }

  // When Wi-Fi drops, a socket can stay open for minutes. Only a desk is told of state unasked.
  function expectMore() {
    clearTimeout(watchdog);
    if (onMessage) watchdog = setTimeout(retry, SILENCE_MS);
  }

  function retry() {
    clearTimeout(watchdog);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    onLink?.(false);
    setTimeout(open, RETRY_MS);
  }

  function open() {
    socket = new WebSocket(`ws://${location.host}${location.pathname.replace(/[^/]*$/, "live")}`);
    socket.onopen = () => {
      onLink?.(true);
      send("ready");
    };
    socket.onmessage = ({ data }) => {
      expectMore();
      if (data instanceof Blob) paint(data);
      else onMessage(JSON.parse(data));
    };
    socket.onclose = retry;
    expectMore();
  }

  open();
  return send;
}
