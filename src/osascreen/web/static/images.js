// One patient's photos and X-ray, by drop, file or camera.
import { acceptFiles } from "./dropping.js";
import { busy, byId, call, text, warn } from "./server.js";

const slots = [...document.querySelectorAll(".slot")];
const camera = byId("camera");
const video = camera.querySelector("video");
let patient = 0;
let changed;

function say(slot, words, className = "") {
  slot.querySelector(".crop").replaceChildren(...(words ? [Object.assign(document.createElement("p"), { className, textContent: words })] : []));
  slot.querySelector("[data-remove]").hidden = className !== "fault";
}

/** A slot's requests go one at a time, and a reply for an earlier patient is dropped. */
function inTurn(slot, work) {
  const mine = patient;
  const isCurrent = () => mine === patient;
  slot.turn = Promise.resolve(slot.turn).then(async () => {
    if (!isCurrent()) return;
    try {
      await work(isCurrent);
    } catch (error) {
      if (isCurrent()) say(slot, `Not used. ${error.message}`, "fault");
    }
    changed();
  });
}

function add(slot, files) {
  inTurn(slot, async (isCurrent) => {
    const [{ file }] = files;
    if (files.length > 1) throw new Error("Drop one image here.");
    if (file.size > slot.dataset.mostMb * 1e6) {
      throw new Error(`${file.name} is over the limit of ${slot.dataset.mostMb} MB. Save a smaller copy.`);
    }
    say(slot, "Checking the image…", "checking");
    changed();
    const body = new FormData();
    body.append("image", file);
    const html = await text("POST", `patient/images/${slot.dataset.kind}`, body);
    // A slow upload can reach the server after its patient was erased.
    if (!isCurrent()) return call("DELETE", `patient/images/${slot.dataset.kind}`);
    slot.querySelector(".crop").innerHTML = html;
    slot.querySelector("[data-remove]").hidden = false;
  });
}

function remove(slot) {
  slot.querySelector("[data-choose]").focus();
  inTurn(slot, () => {
    say(slot, "");
    return call("DELETE", `patient/images/${slot.dataset.kind}`);
  });
}

function choose(slot, capture) {
  const input = slot.querySelector("input[type=file]");
  input.accept = capture ? "image/*" : "";
  if (capture) input.setAttribute("capture", "environment");
  else input.removeAttribute("capture");
  input.click();
}

async function openCamera(slot) {
  // Browsers give a live picture only to localhost and HTTPS. A tablet's camera app needs neither.
  if (!navigator.mediaDevices) return choose(slot, true);
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: { ideal: 1920 } } });
  } catch {
    return warn("No camera could be opened. Allow it in the browser, or choose a file.");
  }
  byId("camera-guide").textContent = slot.querySelector(".guide").textContent;
  byId("camera-pose").setAttribute("href", slot.querySelector(".pose use").getAttribute("href"));
  byId("shutter").onclick = () => {
    if (!video.videoWidth) return;
    const canvas = Object.assign(document.createElement("canvas"), { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.toBlob((jpeg) => add(slot, [{ file: new File([jpeg], "camera.jpg") }]), "image/jpeg", 0.95);
    camera.close();
  };
  camera.showModal();
}

camera.addEventListener("close", () => {
  for (const track of video.srcObject.getTracks()) track.stop();
  video.srcObject = null;
});

export const isCheckingImage = () => slots.some((slot) => slot.querySelector(".checking"));

export function clearImages() {
  patient += 1;
  for (const slot of slots) say(slot, "");
}

export function watchImages(onChange) {
  changed = onChange;
  for (const slot of slots) {
    acceptFiles(slot, (files) => add(slot, files));
    slot.querySelector("[data-choose]").addEventListener("click", () => choose(slot, false));
    slot.querySelector("[data-camera]")?.addEventListener("click", ({ currentTarget }) => busy(currentTarget, () => openCamera(slot)));
    slot.querySelector("[data-remove]").addEventListener("click", () => remove(slot));
  }
}
