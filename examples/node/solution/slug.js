/** @param {string} title @returns {string} */
exports.slug = (title) => title.toLowerCase().split(/ +/).join("-");
