name: TD(0) on a random walk
description: >
  Five states in a row, and a reward for leaving on the right. Each value learns from its
  neighbours' guesses, with no loss to descend, yet the means settle on the true 1/6 to 5/6.
weights:
  V: { size: 5, start: 0.5 }
data:
  s: choice([0, 1, 2, 3, 4]) # as from a replay buffer
  move: choice([-1, 1])
let:
  here: arange(5) == s
  there: arange(5) == s + move
  reward: s + move == 5
update:
  V: (reward + dot(V, there) - dot(V, here)) * here
rate: 0.1
