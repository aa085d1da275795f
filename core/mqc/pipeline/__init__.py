"""The one pipeline that the window, the command and the API all call."""
