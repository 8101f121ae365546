/** The inspector's flows. They share one browser, which takes seconds to start. */

import "./flows/starting.js";
import "./flows/inputs.js";
import "./flows/browsing.js";
import "./flows/finding.js";
import "./flows/places.js";
import "./flows/keeping.js";
import "./flows/telling.js";
import "./flows/bytes.js";
import "./flows/schemas.js";
import "./flows/converting.js";
import "./flows/accidents.js";
import "./flows/safety.js";
