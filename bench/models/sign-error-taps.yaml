# Sign-error LMS on two normal inputs.
weights: { a: 1, b: -1 }
data: { x: "normal(0, 1)", y: "normal(0, 1)", e: "normal(0, 0.3)" }
loss: abs(e - a*x - b*y)
rate: 0.05
target: a^2 + b^2 < 0.04
