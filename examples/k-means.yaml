name: Online k-means
description: >
  Two centres share three clusters, and start on the worse way to do so. The batch algorithm stays
  there; the online one is shaken out by its own noise.
weights:
  a: { start: -1.2, range: [-3.2, 0.8] }
  b: { start: 2, range: [-0.6, 2.8] }
data:
  cluster: choice([-2.4, 0, 2])
  scatter: normal(0, 0.15)
let:
  x: cluster + scatter
loss: min((x - a)^2, (x - b)^2) / 2
rate: 0.1
target: norm([a + 2.4, b - 1]) < 0.3
