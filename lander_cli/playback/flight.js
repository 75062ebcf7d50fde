await player.open("", address().frame);
