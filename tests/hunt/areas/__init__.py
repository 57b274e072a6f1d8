"""Each file lists its `QUESTIONS`: functions of a `Trial` that ask one question and judge the answer."""
