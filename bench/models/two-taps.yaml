# LMS on two correlated normal inputs.
weights: { a: 1, b: -1 }
data: { x: "normal(0, 1)", y: "normal(0, 1)", e: "normal(0, 0.3)" }
loss: (e - a * x - b * (0.6 * x + 0.8 * y))^2 / 2
rate: 0.1
target: a^2 + b^2 < 0.04
