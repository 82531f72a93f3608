name: Overfitting the Palmer penguins
description: >
  Eighteen weights learn mass from flipper length on 17 birds. They find the trend first and the
  birds' own quirks later, so the cost on the other birds falls and then rises. Stopping early helps.
# weightspace evolve overfitting --at 1:10000:9:log
constants: { k: 1 + arange(8) } # frequencies
weights:
  w: { size: 18, start: 0 }
table:
  file: penguins.csv
  columns: { x: flipper_length_mm, y: body_mass_g }
  standardize: [x, y]
  missing: drop
  holdout: 0.95
let:
  features: concat([1, x], sin(k * x) / k, cos(k * x) / k)
loss: (y - dot(w, features))^2
rate: 0.02
