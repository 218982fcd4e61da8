# Any change to this folder, or to the command, makes a new version that must qualify again.
name: starter

# Handed to the command as local files. Any of: clips, times, signals, measurements.
download: [clips, measurements]

# For one episode, and for the command to start.
timeout_s: 300

# Files that are no part of the version, such as logs that the command writes.
ignore: ["*.log"]

# Sent with each request, and stored on the server. Put no secrets here.
settings:
  when_clean: keep
