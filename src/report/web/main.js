// Fills the page.
document.title = `${data.title} - hpcmem`;
replace("title", data.title);
replace("extent", data.extent);
addEventListener("hashchange", draw);
draw();
