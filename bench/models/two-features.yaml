# Logistic regression on two normal features, with labels that are drawn from the true model.
weights: { a: 0, b: 0 }
data: { x: "normal(0, 1)", z: "normal(0, 1)", u: "uniform(0, 1)" }
let: { y: "u < sigmoid(x - 0.7 * z)", s: a * x + b * z }
loss: softplus(s) - y * s
rate: 0.1
target: norm([a - 1, b + 0.7]) < 0.25
