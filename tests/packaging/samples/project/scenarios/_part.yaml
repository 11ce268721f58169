# Not a scenario: its name keeps it out of the tests.
