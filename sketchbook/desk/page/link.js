// The socket to the show. It paints frames, passes on everything else, and reconnects.

const RETRY_MS = 500;
const SILENCE_MS = 2500; // The show speaks every half second. A socket alone can seem open for minutes.

// `onLink` is told "up", "lost" or "ended".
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

  function expectMore() {
    clearTimeout(watchdog);
    watchdog = setTimeout(retry, SILENCE_MS);
  }

  function close(why) {
    clearTimeout(watchdog);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    onLink?.(why);
  }

  async function retry() {
    close("lost");
    // Firefox slows down sockets that fail, so a plain request finds out when the show is back.
    const answer = await fetch("icon.svg", { signal: AbortSignal.timeout(SILENCE_MS) }).catch(() => null);
    if (answer?.status === 403) onLink?.("ended"); // Another show has the address.
    else setTimeout(answer ? open : retry, RETRY_MS);
  }

  function open() {
    socket = new WebSocket(`ws://${location.host}${location.pathname.replace(/[^/]*$/, "live")}`);
    socket.onopen = () => {
      onLink?.("up");
      send("ready");
    };
    socket.onmessage = ({ data }) => {
      expectMore();
      const message = data instanceof Blob ? null : JSON.parse(data);
      if (!message) paint(data);
      else if (message.ended) close("ended");
      else onMessage?.(message);
    };
    socket.onclose = retry;
    expectMore();
  }

  open();
  return send;
}
