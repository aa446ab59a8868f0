# Instructions per cycle
events: [cycles, instructions]
