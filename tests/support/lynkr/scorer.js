// The stand-in's one dependency. Like the real scorer, it goes by keywords and length.
module.exports = (text) => {
  if (/verify|prove/i.test(text)) return ['REASONING', 100];
  if (/code review/i.test(text)) return ['COMPLEX', 100];
  return text.length > 80 ? ['MEDIUM', 20] : ['SIMPLE', 13];
};
