# A tanh unit that learns from a noisy teacher.
weights: { a: 0.2, b: 0.5 }
data: { x: "normal(0, 1)", e: "normal(0, 0.2)" }
loss: (tanh(x - 0.3) + e - tanh(a*x + b))^2/2
rate: 0.2
target: norm([a-1, b+0.3]) < 0.2
