"use strict";
const FIRST_ROWS = 25;
const filter = document.getElementById("filter");

const lists = [...document.querySelectorAll("section")].map((section) => {
  const rows = [...section.querySelectorAll(".row")];
  const more = section.querySelector(".more");
  const list = { section, rows, more, limit: FIRST_ROWS, count: section.querySelector("h2 span") };
  more.addEventListener("click", () => {
    list.limit *= 5;
    show(list);
  });
  return list;
});

function show(list) {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) list.texts ??= list.rows.map((row) => row.textContent.toLowerCase());
  let matches = 0;
  list.rows.forEach((row, index) => {
    const isMatch = words.every((word) => list.texts[index].includes(word));
    row.hidden = !isMatch || ++matches > list.limit;
  });
  list.count.textContent = words.length ? `${matches} of ${list.rows.length}` : matches;
  list.more.previousElementSibling.hidden = matches === 0;
  list.more.hidden = matches <= list.limit;
  list.more.textContent = `Show more (${matches - list.limit} left)`;
}

function offerCopy(row) {
  const command = row.querySelector(".command");
  if (!command || command.querySelector("button") || !navigator.clipboard) return;
  const button = command.appendChild(document.createElement("button"));
  button.textContent = "Copy";
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(command.firstElementChild.textContent);
    button.textContent = "Copied";
  });
}

document.addEventListener("toggle", (event) => offerCopy(event.target), true);
document.querySelectorAll("details[open]").forEach(offerCopy);
filter.addEventListener("input", () => lists.forEach(show));
filter.hidden = false;
lists.forEach(show);
