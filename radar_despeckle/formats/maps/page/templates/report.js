"use strict";

for (const site of document.querySelectorAll(".site")) {
  const depths = JSON.parse(site.dataset.depths);
  const control = site.querySelector(".depth-control");

  const showDepth = (index) => {
    control.value = index;
    control.setAttribute("aria-valuetext", depths[index]);
    for (const label of site.querySelectorAll(".depth")) label.textContent = depths[index];
    for (const sheet of site.querySelectorAll(".sheet")) {
      sheet.querySelector(".slice img").src = sheet.querySelectorAll(".depths img")[index].src;
    }
  };
  control.addEventListener("input", () => showDepth(control.value));

  // A crack's link leads to its sheet, at the depth where it shows best.
  site.addEventListener("click", ({ target }) => {
    if (target.dataset.slice) showDepth(target.dataset.slice);
  });
  site.querySelector(".mark-control")?.addEventListener("change", ({ target }) => {
    site.classList.toggle("unmarked", !target.checked);
  });
  site.querySelector(".sheet-control")?.addEventListener("change", ({ target }) => {
    document.getElementById(target.value).scrollIntoView();
  });

  for (const slice of site.querySelectorAll(".slice")) {
    const [x, xColumn, xRow, y, yColumn, yRow] = JSON.parse(slice.dataset.transform);
    const image = slice.querySelector("img");
    const pointer = slice.closest(".sheet").querySelector(".pointer");
    slice.addEventListener("pointermove", ({ clientX, clientY }) => {
      const box = image.getBoundingClientRect();
      const column = ((clientX - box.left) / box.width) * image.naturalWidth;
      const row = ((clientY - box.top) / box.height) * image.naturalHeight;
      const east = x + column * xColumn + row * xRow;
      const north = y + column * yColumn + row * yRow;
      pointer.textContent = `E ${east.toFixed(2)}, N ${north.toFixed(2)}`;
    });
    slice.addEventListener("pointerleave", () => (pointer.textContent = ""));
  }
}
