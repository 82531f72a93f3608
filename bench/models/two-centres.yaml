# Online k-means with two centres, on uniform data.
weights: { a: 0.1, b: 0.3 }
data: { x: "uniform(0, 1)" }
update: {a: "if(abs(x-a)<abs(x-b), x-a, 0)", b: "if(abs(x-a)<abs(x-b), 0, x-b)"}
rate: 0.05
target: b > 0.75
