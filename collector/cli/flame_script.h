/* SPDX-License-Identifier: MIT */
/*
 * The script that zooms and searches a flame graph. It is the same in every graph. It reads names
 * from the document as text, and writes them back only as text.
 */
#ifndef CLI_FLAME_SCRIPT_H
#define CLI_FLAME_SCRIPT_H

/* It follows the constants MARGIN, WIDTH, PADDING, LETTER and MIN_LETTERS. */
static const char flame_script[] =
	"const frames = [...document.querySelectorAll('g')].map(g => ({\n"
	"  g, box: g.querySelector('rect'), label: g.querySelector('text'),\n"
	"  name: g.querySelector('title').textContent.replace(/ \\([^(]*$/, ''),\n"
	"  start: Number(g.dataset.start), weight: Number(g.dataset.weight)}));\n"
	"const note = document.getElementById('note');\n"
	"function zoom(focus) {\n"
	"  for (const frame of frames) {\n"
	"    const from = Math.max(frame.start - focus.start, 0);\n"
	"    const to = Math.min(frame.start + frame.weight - focus.start, focus.weight);\n"
	"    const x = MARGIN + from / focus.weight * WIDTH;\n"
	"    const width = Math.max(to - from, 0) / focus.weight * WIDTH;\n"
	"    const room = Math.floor((width - 2 * PADDING) / LETTER), letters = [...frame.name];\n"
	"    frame.g.setAttribute('display', width ? 'inline' : 'none');\n"
	"    frame.g.setAttribute('opacity', frame.weight > focus.weight ? 0.5 : 1);\n"
	"    frame.box.setAttribute('x', x);\n"
	"    frame.box.setAttribute('width', width);\n"
	"    frame.label.setAttribute('x', x + PADDING);\n"
	"    if (letters.length <= room) frame.label.textContent = frame.name;\n"
	"    else if (room < MIN_LETTERS) frame.label.textContent = '';\n"
	"    else frame.label.textContent = letters.slice(0, room - 2).join('') + '..';\n"
	"  }\n"
	"}\n"
	"function search() {\n"
	"  const wanted = (prompt('Find the frames whose names contain:') || '').toLowerCase();\n"
	"  let found = 0, end = 0;\n"
	"  for (const frame of frames) {\n"
	"    const matches = wanted && frame.name.toLowerCase().includes(wanted);\n"
	"    frame.g.setAttribute('class', matches ? 'found' : '');\n"
	"    if (matches && frame.start >= end) {\n"
	"      found += frame.weight;\n"
	"      end = frame.start + frame.weight;\n"
	"    }\n"
	"  }\n"
	"  const share = (100 * found / frames[0].weight).toFixed(1);\n"
	"  note.textContent = wanted ? `${wanted}: ${share}%` : '';\n"
	"}\n"
	"for (const frame of frames) frame.g.addEventListener('click', () => zoom(frame));\n"
	"document.getElementById('reset').addEventListener('click', () => zoom(frames[0]));\n"
	"document.getElementById('search').addEventListener('click', search);\n"
	"document.addEventListener('keydown', event => {\n"
	"  if (event.key == 'Escape') zoom(frames[0]);\n"
	"  if (event.key == '/' || (event.key == 'f' && (event.ctrlKey || event.metaKey))) {\n"
	"    event.preventDefault();\n"
	"    search();\n"
	"  }\n"
	"});\n";

#endif
