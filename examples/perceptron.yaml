name: A perceptron on the Palmer penguins
description: >
  Is it a Gentoo? A plane separates them, so the rule stops making mistakes. From a start at 0 the
  rate only scales the weights, and the time that this takes does not depend on it.
weights:
  w: { size: 4, start: 0 }
  bias: 0
table:
  file: penguins.csv
  columns:
    x: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g]
    gentoo: { column: species, equals: Gentoo }
  standardize: [x]
  missing: drop
let:
  label: 2 * gentoo - 1
  wrong: label * (dot(w, x) + bias) <= 0
update:
  w: wrong * label * x
  bias: wrong * label
rate: 1
target: mean(wrong) == 0
