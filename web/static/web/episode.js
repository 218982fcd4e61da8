import { openPlayer } from "./player.js";

openPlayer();
