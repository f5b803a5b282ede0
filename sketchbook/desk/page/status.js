// What the show has to say: notices, errors, a sketch's remarks, and the files that it has made.

import { button, byId, make, reconcile, write } from "./dom.js";

const NOTICE_MS = 8000;
let noticeTimer;

export function notify(text) {
  write(byId("notice"), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => write(byId("notice"), ""), NOTICE_MS);
}

export function showProblems(problems, send) {
  reconcile(byId("problems"), problems, (problem) => problem.subject, ({ subject }) => {
    const [place, cause] = [make("b"), make("span")];
    const dismiss = button("×", () => send("dismiss", subject), { ariaLabel: `Dismiss the error of ${subject}` });
    const element = make("div.problem", { role: "alert" }, make("div", {}, place, cause), dismiss);
    element.update = ({ text }) => {
      const [, line = subject, rest = text] = text.match(/^(.*?:\d+): (.*)$/s) ?? [];
      write(place, line.includes(subject) ? line : `${subject}: ${line}`);
      write(cause, rest);
    };
    return element;
  });
}

export function showRemarks({ captions, warning, curve }) {
  write(byId("captions"), captions.join("\n"));
  write(byId("warning"), warning);
  const plot = byId("plot"), context = plot.getContext("2d");
  plot.hidden = !curve;
  if (!curve) return;
  const { width, height } = plot, [shares, mark] = curve;
  const line = (color, points) => {
    context.strokeStyle = color;
    context.beginPath();
    points.forEach(([x, y]) => context.lineTo(x * width, height - 4 - y * (height - 8)));
    context.stroke();
  };
  context.clearRect(0, 0, width, height);
  context.lineWidth = 2;
  line("#8f95a3", shares.map((share, n) => [n / (shares.length - 1), share]));
  line("#e9b866", [[mark, 0], [mark, 1]]);
}

export function showFiles(files) {
  byId("files").hidden = byId("to-files").hidden = !files.length;
  write(byId("to-files"), `Files: ${files.length}`);
  byId("to-files").onclick = () => byId("files").scrollIntoView();
  const numbered = files.map((file, number) => ({ ...file, number })).reverse();
  reconcile(byId("file-list"), numbered, (file) => file.number, ({ number, name, folder }) => {
    const [state, progress] = [make("span.state"), make("progress")];
    const download = make("a", { href: `file/${number}`, download: name, ariaLabel: `Download ${name}` }, "Download");
    const element = make("li", {}, make("div", {}, make("b", {}, name), make("span.folder", {}, folder), state), progress, download);
    element.update = ({ status, share, is_ready }) => {
      write(state, status);
      progress.hidden = share === null;
      progress.value = share ?? 0;
      download.hidden = !is_ready;
    };
    return element;
  });
}
