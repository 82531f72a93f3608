# Normalised LMS on two normal inputs.
weights: { a: 1, b: -1 }
data: { x: "normal(0, 1)", y: "normal(0, 1)", e: "normal(0, 0.3)" }
let: {r: "(e - a*x - b*y)/(0.5+x^2+y^2)"}
update: {a: "r*x", b: "r*y"}
rate: 0.2
target: a^2 + b^2 < 0.04
