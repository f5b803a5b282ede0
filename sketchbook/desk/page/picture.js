import { connect } from "./link.js";

connect(document.querySelector("canvas"));
