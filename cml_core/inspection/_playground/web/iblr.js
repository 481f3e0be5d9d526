// IBLR-ML on points in a plane, as in cml_core.methods.IBLR: Cheng and Hüllermeier (2009).

import { sigmoid, sum } from "./inference.js";

const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);
const softplus = (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));

// Gauss-Jordan elimination. A positive definite matrix needs no pivoting.
function solve(matrix, target) {
  let rows = matrix.map((row, i) => [...row, target[i]]);
  for (let i = 0; i < rows.length; i++) {
    const pivot = rows[i].map((value) => value / rows[i][i]);
    rows = rows.map((row, r) => (r === i ? pivot : row.map((value, c) => value - row[i] * pivot[c])));
  }
  return rows.map((row) => row.at(-1));
}

// The weights that minimise Σ log loss + Σ ridge · w² / 2, by Newton's method with halved steps.
function logisticRegression(design, y, ridge) {
  const loss = (w) =>
    sum(design.map((row, n) => softplus(dot(row, w)) - y[n] * dot(row, w))) +
    sum(w.map((value, i) => (ridge[i] * value ** 2) / 2));
  let weights = ridge.map(() => 0);
  for (let iteration = 0; iteration < 100; iteration++) {
    const gradient = weights.map((value, i) => ridge[i] * value);
    const hessian = ridge.map((value, i) => ridge.map((_, j) => (i === j ? value : 0)));
    design.forEach((row, n) => {
      const p = sigmoid(dot(row, weights));
      for (let i = 0; i < row.length; i++) {
        gradient[i] += (p - y[n]) * row[i];
        for (let j = 0; j < row.length; j++) hessian[i][j] += p * (1 - p) * row[i] * row[j];
      }
    });
    const step = solve(hessian, gradient);
    if (dot(gradient, step) < 1e-12) break;
    const moved = (size) => weights.map((value, i) => value - size * step[i]);
    const current = loss(weights);
    let size = 1;
    while (size > 1e-9 && loss(moved(size)) > current) size /= 2;
    weights = moved(size);
  }
  return weights;
}

// Each label must be present in some rows and absent in others. A label's weights are its bias, and
// then a coefficient for each label's evidence.
export function fitIblr({ points, labels, C }, k, weighting) {
  const low = [0, 1].map((axis) => Math.min(...points.map((point) => point[axis])));
  const span = [0, 1].map((axis) => Math.max(...points.map((point) => point[axis])) - low[axis]);

  // Each feature is scaled to its range. Among equally distant rows the earlier ones win.
  function nearest(query, itself) {
    return points
      .map(([x, y], row) => {
        const square = ((x - query[0]) / span[0]) ** 2 + ((y - query[1]) / span[1]) ** 2;
        return { row, distance: Math.sqrt(square), rank: square + (row * 1e-8) / points.length };
      })
      .filter(({ row }) => row !== itself)
      .sort((a, b) => a.rank - b.rank)
      .slice(0, k);
  }

  const ofTraining = points.map(nearest);
  // A duplicate counts like the closest distinct row.
  const apart = ofTraining.flat().filter(({ distance }) => distance > 1e-6);
  const floor = apart.length ? Math.min(...apart.map(({ distance }) => distance)) : 1;
  const vote = ({ row, distance }, label) =>
    weighting === "uniform"
      ? labels[row][label] / k
      : (2 * labels[row][label] - 1) / Math.max(distance, floor);
  const evidenceOf = (neighbours) =>
    labels[0].map((_, label) => sum(neighbours.map((one) => vote(one, label))));

  const trainingEvidence = ofTraining.map(evidenceOf);
  const design = trainingEvidence.map((evidence) => [1, ...evidence]);
  const ridge = [1e-12, ...labels[0].map(() => 1 / C)];
  const weights = labels[0].map((_, label) =>
    logisticRegression(
      design,
      labels.map((row) => row[label]),
      ridge,
    ),
  );

  function explain(query) {
    const neighbours = nearest(query);
    const evidence = evidenceOf(neighbours);
    const terms = weights.map((row) => [1, ...evidence].map((value, i) => value * row[i]));
    return { neighbours, evidence, terms, probabilities: terms.map((row) => sigmoid(sum(row))) };
  }

  return { low, span, weights, trainingEvidence, explain };
}
