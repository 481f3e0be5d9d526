// Filled contours of an objective on the unit square, as SVG paths in a box of 100 by 100.

import { sum } from "./inference.js";

const COLUMNS = 81;
const ROWS = 49;
// The share of the square inside each contour. Equal steps in height would crowd into KL's steep corners.
export const CONTOUR_AREAS = [0.008, 0.03, 0.07, 0.13, 0.22, 0.34, 0.5, 0.7];

const crossing = (inside, outside, level) => (level - inside) / (outside - inside);
const gridPoint = (column, row) =>
  `${((100 * column) / (COLUMNS - 1)).toFixed(2)},${(100 - (100 * row) / (ROWS - 1)).toFixed(2)}`;

// Both objectives are convex in each label alone, so a column is below a level in one stretch.
function stretchBelow({ heights, lowest }, level) {
  return [-1, 1].map((direction) => {
    let row = lowest;
    while (heights[row + direction] <= level) row += direction;
    const beyond = heights[row + direction];
    return beyond === undefined ? row : row + direction * crossing(heights[row], beyond, level);
  });
}

function regionBelow(columns, level) {
  let path = "";
  let outline = [];
  columns.forEach((column, c) => {
    if (column.floor > level) return;
    const tip = (side) => {
      const next = columns[c + side];
      return next?.floor > level
        ? [gridPoint(c + side * crossing(column.floor, next.floor, level), sum(ends) / 2)]
        : [];
    };
    const ends = stretchBelow(column, level);
    outline = [gridPoint(c, ends[0]), ...outline, ...tip(-1), gridPoint(c, ends[1]), ...tip(1)];
    if (!(columns[c + 1]?.floor <= level)) {
      path += `M${outline.join(" ")}Z`;
      outline = [];
    }
  });
  return path;
}

export function contours(objective) {
  const all = new Float64Array(COLUMNS * ROWS);
  const columns = Array.from({ length: COLUMNS }, (_, c) => {
    const heights = all.subarray(c * ROWS, (c + 1) * ROWS);
    let lowest = 0;
    for (let row = 0; row < ROWS; row++) {
      heights[row] = objective([c / (COLUMNS - 1), row / (ROWS - 1)]);
      if (heights[row] < heights[lowest]) lowest = row;
    }
    return { heights, lowest, floor: heights[lowest] };
  });
  const sorted = all.toSorted();
  return CONTOUR_AREAS.map((area) => regionBelow(columns, sorted[Math.floor(area * sorted.length)]));
}
