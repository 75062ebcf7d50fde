await player.open("", address());
