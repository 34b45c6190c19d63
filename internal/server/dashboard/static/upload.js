// Submits the files that are dropped on the overview, or chosen there, through the API.
// The form is looked up each time, since a refresh may have replaced it.
const form = () => document.getElementById("upload");

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// send resolves to the API's reply: a status, or a problem. fetch could not tell the progress.
function send(url, file, bar) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    request.responseType = "json";
    request.upload.onprogress = (event) => Object.assign(bar, { max: event.total, value: event.loaded });
    request.onloadend = () => resolve(request.response ?? {
      detail: request.status ? `the server answered ${request.status} ${request.statusText}` : "the upload broke off, or this is no file",
    });
    request.send(file);
  });
}

// submit resolves to the page of the file's batch, if there is nothing more to say.
async function submit(file, { action, options, pages }) {
  const bar = element("progress", "", { className: "running" });
  const line = element("div", "", { className: "notice running" });
  line.append(element("b", file.name), bar);
  document.getElementById("uploads").append(line);
  line.scrollIntoView({ block: "nearest" });

  const url = new URL(action, location.origin); // location.href could hold credentials
  url.search = new URLSearchParams([...options, ["name", file.name]]);
  const reply = await send(url, file, bar);
  const remarks = reply.detail ? [reply.detail] : reply.notes ?? [];
  line.className = "notice " + (reply.detail ? "bad" : remarks.length ? "warn" : "done");
  bar.replaceWith(reply.detail ? " was not submitted whole. " : " is submitted. ");
  if (reply.batch) line.append(element("a", reply.batch, { href: pages + reply.batch }));
  line.append(...remarks.map((remark) => element("div", remark)));
  return remarks.length ? undefined : pages + reply.batch;
}

let underWay = 0;

async function submitAll(files) {
  const target = {
    action: form().getAttribute("action"),
    options: [...new FormData(form())].filter(([, value]) => value),
    pages: form().dataset.pages,
  };
  underWay++;
  let page;
  for (const file of files) page = await submit(file, target);
  underWay--;
  if (page && files.length === 1 && underWay === 0) location.assign(page);
}

const takesFiles = (event) => form() && event.dataTransfer.types.includes("Files");

addEventListener("dragover", (event) => {
  if (!takesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) document.body.classList.remove("dropping");
});
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!takesFiles(event)) return;
  event.preventDefault();
  submitAll([...event.dataTransfer.files]);
});
addEventListener("change", ({ target }) => {
  if (!target.matches("#upload [type=file]")) return;
  submitAll([...target.files]);
  target.value = ""; // so that the same file can be chosen again
});
addEventListener("submit", (event) => {
  if (event.target === form()) event.preventDefault();
});
addEventListener("beforeunload", (event) => {
  if (underWay > 0) event.preventDefault();
});
