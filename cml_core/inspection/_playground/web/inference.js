// Inference on one row's tables, as in cml_core.inference: Zhang and Schneider (2012).
//
// A model is {own, pairs, weight}. own[i] is P(y_i = 1), and a pair is {i, j, cells}, where
// cells[2a + b] is P(y_i = a, y_j = b).

const TOLERANCE = 1e-5;
const MOST_SWEEPS = 100;

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const sigmoid = (logit) => 1 / (1 + Math.exp(-logit));
export const largestGap = (a, b) => Math.max(...a.map((value, i) => Math.abs(value - b[i])));

const safeLog = (p) => Math.log(Math.max(p, 1e-300));
const chance = (p, value) => (value ? p : 1 - p);

// The tables that hold `label`, each turned so that cells[2a + b] has it first.
function tablesOf(label, pairs) {
  return pairs
    .filter(({ i, j }) => i === label || j === label)
    .map(({ i, j, cells }) =>
      i === label ? { partner: j, cells } : { partner: i, cells: [cells[0], cells[2], cells[1], cells[3]] },
    );
}

// Σ_b Q_j(b) (f(1, b) − f(0, b))
const pairTerm = (cells, q) => (1 - q) * (cells[2] - cells[0]) + q * (cells[3] - cells[1]);

// Squared differences between Q and every table.
export function robust({ own, pairs, weight }) {
  const tables = own.map((_, label) => tablesOf(label, pairs));
  return {
    // Q_i = (2 u_i + λ Σ_j (s_j + pairTerm)) / (2 + 2 λ Σ_j s_j), where s_j = Q_j(0)² + Q_j(1)²
    update(label, q) {
      const squares = sum(tables[label].map(({ partner }) => q[partner] ** 2 + (1 - q[partner]) ** 2));
      const terms = sum(tables[label].map(({ partner, cells }) => pairTerm(cells, q[partner])));
      return clamp((2 * own[label] + weight * (squares + terms)) / (2 + 2 * weight * squares), 0, 1);
    },
    objective(q) {
      let total = 0;
      for (let i = 0; i < own.length; i++) total += 2 * (q[i] - own[i]) ** 2;
      for (const { i, j, cells } of pairs) {
        for (let c = 0; c < 4; c++)
          total += weight * (chance(q[i], c >> 1) * chance(q[j], c & 1) - cells[c]) ** 2;
      }
      return total;
    },
  };
}

// KL from Q to the product of the tables, less its constant log Z.
export function kl({ own, pairs, weight }) {
  const logOwn = own.map((p) => [safeLog(1 - p), safeLog(p)]);
  const logPairs = pairs.map((pair) => ({ ...pair, cells: pair.cells.map(safeLog) }));
  const tables = own.map((_, label) => tablesOf(label, logPairs));
  return {
    // logit Q_i = logit u_i + λ Σ_j pairTerm, on the cells' logarithms
    update(label, q) {
      const terms = sum(tables[label].map(({ partner, cells }) => pairTerm(cells, q[partner])));
      return sigmoid(logOwn[label][1] - logOwn[label][0] + weight * terms);
    },
    objective(q) {
      let total = 0;
      for (let i = 0; i < own.length; i++) {
        total += q[i] * (safeLog(q[i]) - logOwn[i][1]) + (1 - q[i]) * (safeLog(1 - q[i]) - logOwn[i][0]);
      }
      for (const { i, j, cells } of logPairs) {
        for (let c = 0; c < 4; c++) total -= weight * chance(q[i], c >> 1) * chance(q[j], c & 1) * cells[c];
      }
      return total;
    },
  };
}

// Q at the start and after each update of one label, until a sweep moves none.
export function descend(field, start) {
  const path = [start];
  for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    const before = path.at(-1);
    start.forEach((_, label) => {
      path.push(path.at(-1).with(label, field.update(label, path.at(-1))));
    });
    if (largestGap(path.at(-1), before) <= TOLERANCE) break;
  }
  return path;
}

function labelSets(count) {
  return Array.from({ length: 2 ** count }, (_, bits) =>
    Array.from({ length: count }, (_, i) => (bits >> i) & 1),
  );
}

// The distinct places where descents from every label set end.
export function minima(field, count) {
  const ends = labelSets(count).map((start) => descend(field, start).at(-1));
  return ends.filter((end, n) => ends.findIndex((other) => largestGap(end, other) < 0.05) === n);
}

// Equation 16, normalised over every label set: each label's marginal.
export function exact({ own, pairs, weight }) {
  const sets = labelSets(own.length);
  const scores = sets.map(
    (y) =>
      sum(own.map((p, i) => safeLog(chance(p, y[i])))) +
      weight * sum(pairs.map(({ i, j, cells }) => safeLog(cells[2 * y[i] + y[j]]))),
  );
  const best = Math.max(...scores);
  const masses = scores.map((score) => Math.exp(score - best));
  return own.map((_, i) => sum(masses.filter((_, n) => sets[n][i])) / sum(masses));
}
